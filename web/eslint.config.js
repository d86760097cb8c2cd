import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["three/"] },
  js.configs.recommended,
  { files: ["page.js", "share.js"], languageOptions: { globals: { ...globals.browser, Three: "readonly" } } },
  { files: ["browser.js", "try-*.js"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
