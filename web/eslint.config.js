import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["three/"] },
  js.configs.recommended,
  { files: ["page.js"], languageOptions: { globals: { ...globals.browser, Three: "readonly" } } },
  { files: ["try-*.js"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
