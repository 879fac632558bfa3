import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { files: ["test/**"], languageOptions: { globals: globals.node } },
];
