import { nativeEngine } from "../engines/native.js";
import type { Platform } from "../platform.js";
import { platform as portable } from "./node-wasm.js";

export const platform: Platform = { ...portable, engine: nativeEngine() ?? portable.engine };
