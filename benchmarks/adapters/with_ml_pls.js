// plsr-ref conform --scale both --command 'node benchmarks/adapters/with_ml_pls.js {x} {y} {k} {out} {new}'
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");

const [x, y, k, out, fresh] = process.argv.slice(2);
const read = (file) => fs.readFileSync(file, "utf8").trim().split("\n").map((line) => line.split(",").map(Number));

// The package is an ES module, and only `require` looks in NODE_PATH.
import(pathToFileURL(require.resolve("ml-pls"))).then(({ PLS }) => {
  const model = new PLS({ latentVectors: Number(k) });
  model.train(read(x), read(y));
  const predictions = model.predict(read(fresh)).to2DArray();
  fs.writeFileSync(path.join(out, "new_predictions.csv"), predictions.join("\n") + "\n");
});
