/** The layout of a rooted tree whose nodes have times. */

/**
 * @typedef {object} Tree
 * @property {number[]} parent of each node; -1 for the root
 * @property {number[]} time of each node; 0 for a leaf at the present
 * @property {string[]} leafNames of nodes 0 to leafNames.length - 1
 */

/**
 * Assigns each leaf a row such that no branches cross, and each other node the midpoint of its
 * children's rows. It is iterative, since a tree may be thousands of nodes deep.
 * @param {Tree} tree
 * @returns {{rows: number[], leafOrder: number[]}} the row of each node, and the leaf of each row
 */
export function layOutTree({ parent }) {
  const children = Map.groupBy(parent.keys(), (node) => parent[node]);
  const [preorder, leafOrder] = /** @type {number[][]} */ ([[], []]);
  const rows = parent.map(() => 0);
  const stack = [...(children.get(-1) ?? [])];
  for (let node; (node = stack.pop()) !== undefined;) {
    preorder.push(node);
    if (children.has(node)) stack.push(...(children.get(node) ?? []).toReversed());
    else rows[node] = leafOrder.push(node) - 1;
  }
  for (const node of preorder.toReversed()) {
    const childRows = children.get(node)?.map((child) => rows[child]);
    if (childRows) rows[node] = (childRows[0] + childRows[childRows.length - 1]) / 2;
  }
  return { rows, leafOrder };
}

/**
 * Converts a result's nested `tree` to arrays. `splits` has each node's estimate, null for a leaf.
 * @param {import("../types.js").PopulationNode} root
 */
export function flattenPopulationTree(root) {
  const nodes = [root];
  for (const node of nodes) nodes.push(...(node.children ?? []));
  const leaves = nodes.filter(({ children }) => !children);
  const ordered = [...leaves, ...nodes.filter(({ children }) => children)];
  const splits = ordered.map((node) => node.split_generations ?? null);
  return {
    parent: ordered.map((node) => ordered.findIndex(({ children }) => children?.includes(node))),
    time: splits.map((split) => split?.median ?? 0),
    leafNames: leaves.map(({ name }) => name ?? ""),
    splits,
  };
}
