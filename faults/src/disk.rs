//! A small file system of our own, which can really be filled.

use anyhow::{Result, ensure};
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{fs, path::Path};
use tempfile::TempDir;

/// It unmounts when its input closes, and so even if this process is killed.
const KEEPER: &str =
    r#"mount -t tmpfs -o "size=$1m" tmpfs "$2" || exit; echo; read -r _; umount -l "$2""#;

pub struct Disk {
    keeper: Child,
    folder: TempDir,
}

impl Disk {
    /// Where that is not permitted, it says that the scenario is skipped.
    pub fn mount(mebibytes: u64) -> Result<Option<Disk>> {
        let folder = tempfile::tempdir()?;
        let mut keeper = Command::new("sh")
            .args(["-c", KEEPER, "sh", &mebibytes.to_string()])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()?;
        let answer = keeper.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        let disk = Disk { keeper, folder };
        if answer.is_none() {
            eprintln!("skipped the full disk: a tmpfs cannot be mounted here");
        }
        Ok(answer.map(|_| disk))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn fill(&self) -> Result<()> {
        let mut ballast = fs::File::create(self.path().join("ballast"))?;
        let ended = io::copy(&mut io::repeat(0), &mut ballast).map_err(|error| error.kind());
        ensure!(ended == Err(io::ErrorKind::StorageFull), "filling the disk ended as {ended:?}");
        Ok(())
    }

    pub fn free(&self) -> Result<()> {
        Ok(fs::remove_file(self.path().join("ballast"))?)
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // This closes its input first.
        self.keeper.wait().ok();
    }
}
