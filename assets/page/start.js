import initWasm from "./samovar.js";

await initWasm({ module_or_path: "samovar_bg.wasm" });
