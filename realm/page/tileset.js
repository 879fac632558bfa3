// Draws the picture that Tiled shows for the stock tileset, with the page's own art. The game does not read it.
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { launchChromium } from "./test/rig.js";

const DIR = "../data/maps";
const tileset = JSON.parse(readFileSync(`${DIR}/tiles.tsj`, "utf8"));
const browser = await launchChromium();
const page = await browser.newPage();
await page.addScriptTag({ content: buildSync({ entryPoints: ["src/art/land.ts"], bundle: true, globalName: "land", write: false }).outputFiles[0].text });
const url = await page.evaluate(({ tiles, columns, tilewidth: side, imagewidth: width, imageheight: height }) => {
  const pen = Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
  for (const { id, type, properties = [] } of tiles) {
    const cell = { kind: type, height: 0, wall: properties.some((p) => p.name === "wall" && p.value), tiles: [] };
    pen.save();
    pen.setTransform(side, 0, 0, side, (id % columns) * side, Math.floor(id / columns) * side);
    pen.clip(new Path2D("M0 0H1V1H0Z"));
    // What stands up is higher than its cell, so it is drawn smaller, and alone.
    const stands = /^(tree|pine|fountain|pillar|tent|tomb|torch)$/.test(type);
    if (stands) pen.transform(0.5, 0, 0, 0.5, 0.25, 0.45);
    globalThis.land.drawLand(pen, (x, z) => (stands && (x || z) ? { ...cell, kind: "grass", wall: false } : cell), 0, 0, 1, 1);
    pen.restore();
  }
  return pen.canvas.toDataURL();
}, tileset);
writeFileSync(`${DIR}/${tileset.image}`, Buffer.from(url.split(",")[1], "base64"));
await browser.close();
