// Prints all that a program can name, a line for each. tests/promises_sdk_test.go holds it against what was promised.
import { fileURLToPath } from "node:url";
import ts from "typescript";

const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const { options } = ts.parseJsonConfigFileContent(ts.readConfigFile(path("tsconfig.json"), ts.sys.readFile).config, ts.sys, path(""));
const program = ts.createProgram([path("src/index.ts")], options);
const checker = program.getTypeChecker();
const spell = (type, flags = 0) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation | flags);

function members(owner, type, except) {
  for (const member of type.getProperties().filter(({ name }) => name !== except)) {
    const [declaration] = member.declarations ?? [];
    if (!declaration || program.isSourceFileDefaultLibrary(declaration.getSourceFile())) continue;
    if (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.NonPublicAccessibilityModifier) continue;
    // The compiler's own name for a member such as [Symbol.asyncIterator] has a number that changes with any edit.
    const name = member.name.startsWith("__@") ? checker.symbolToString(member) : member.name;
    console.log(`${owner}.${name}${member.flags & ts.SymbolFlags.Optional ? "?" : ""}: ${spell(checker.getTypeOfSymbol(member))}`);
  }
}

// What a caller writes may gain only optional fields, so the others share one line.
function needs(owner, type) {
  const names = type.getProperties().filter(({ flags }) => !(flags & ts.SymbolFlags.Optional)).map(({ name }) => name);
  console.log(`${owner} needs ${names.sort().join(" ")}`);
}

function ops(name, type, words) {
  for (const word of words.isUnion() ? words.types : [words]) {
    members(`${name}[${spell(word)}]`, type, "op");
    needs(`${name}[${spell(word)}]`, type);
  }
}

for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path("src/index.ts"))))) {
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const { name } = exported;
  if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface)) {
    console.log(`type ${name}`);
    members(name, checker.getDeclaredTypeOfSymbol(symbol));
    if (/^Tx$|(Options|Request|Config)$/.test(name)) needs(name, checker.getDeclaredTypeOfSymbol(symbol));
  } else if (symbol.flags & ts.SymbolFlags.TypeAlias) {
    // A union may gain cases, and an op fields.
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    for (const part of type.isUnion() ? type.types : [type]) {
      const op = part.getProperty("op");
      if (op) ops(name, part, checker.getTypeOfSymbol(op));
      else console.log(`type ${name} = ${spell(part, ts.TypeFormatFlags.InTypeAlias)}`);
    }
  }
  if (symbol.flags & ts.SymbolFlags.Value && !exported.declarations.some(ts.isTypeOnlyImportOrExportDeclaration)) {
    const type = checker.getTypeOfSymbol(symbol);
    console.log(`${name}: ${spell(type)}`);
    for (const signature of type.getConstructSignatures()) console.log(`new ${name}${checker.signatureToString(signature, undefined, ts.TypeFormatFlags.NoTruncation)}`);
  }
}
