import { checks } from "./checks.js";

console.log(JSON.stringify(await checks()));
