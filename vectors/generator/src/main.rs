//! Rewrites the published vectors from their source.

fn main() -> anyhow::Result<()> {
    for (path, text) in mandat_vectors::published()? {
        std::fs::write(path, text)?;
    }
    Ok(())
}
