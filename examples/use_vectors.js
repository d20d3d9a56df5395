// Test a resampler against the files of `mcoracle vectors`, with Node.js 26:  node use_vectors.js DIR
const { readFileSync } = require("node:fs");

// The code under test: the particle that a point in [0, 1) selects.
function select(weights, point) {
  // Rounding can leave the running sum below the point, so stop at the last positive weight.
  const last = weights.findLastIndex((weight) => weight > 0);
  let i = 0;
  for (let sum = weights[0]; i < last && point >= sum; sum += weights[i]) i++;
  return i;
}

const POINTS = {
  multinomial: (uniforms, k) => uniforms[k],
  stratified: (uniforms, k, n) => (k + uniforms[k]) / n,
  systematic: (uniforms, k, n) => (k + uniforms[0]) / n,
};

function number(exact) {
  const [numerator, denominator = 1] = exact.split("/");
  return numerator / denominator;
}

const { version, cases } = JSON.parse(readFileSync(`${process.argv[2]}/ancestors.json`, "utf8"));
if (version !== 1) throw new Error(`this reads version 1 of the vectors, not ${version}`);
const wrong = cases.filter(({ scheme, weights, n, uniforms, allowed }) =>
  allowed.some((particles, k) => {
    const point = POINTS[scheme](uniforms.map(number), k, n);
    return !particles.includes(select(weights.map(number), point));
  }),
);
for (const { id, scheme, targets } of wrong) console.log(`case ${id}, ${scheme}: ${targets}`);
console.log(`${cases.length} cases, ${wrong.length} wrong`);
process.exitCode = wrong.length ? 1 : 0;
