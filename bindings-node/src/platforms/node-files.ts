import { lstat, readFile, realpath, writeFile } from "node:fs/promises";
import type { Files } from "../platform.js";

export const files: Files = {
  read: (path) => readFile(path),
  createPrivate: (path, text) => writeFile(path, text, { flag: "wx", mode: 0o600, flush: true }),
  async realPath(path) {
    try {
      await lstat(path);
    } catch (error) {
      const { code } = error as { code?: string };
      if (code === "ENOENT" || code === "ENOTDIR") return undefined;
      throw error;
    }
    const real = await realpath(path);
    // Bytes that are not UTF-8 come back as this, so two folders could share one name.
    if (real.includes("\uFFFD")) throw new Error("the path is not UTF-8");
    return real;
  },
};
