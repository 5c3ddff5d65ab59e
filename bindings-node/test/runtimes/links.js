// Says which of the paths on the command line lie under `data`.

import process from "node:process";
import { opening } from "./checks.js";

console.log(JSON.stringify(await opening("data", process.argv.slice(2))));
