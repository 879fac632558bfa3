export { default } from "../../../../realm/page/eslint.config.js";
