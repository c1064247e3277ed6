"""The transportation simplex, compiled, for many small problems of one size.

A general solver spends most of its time on a 30 x 30 problem setting up. Nodes 0..n-1 supply and n..2n-1 demand; the
basis is a spanning tree in which `flow[v]` travels on the edge between v and `parent[v]`.
"""

import numpy as np
from numpy.typing import NDArray

from organizer.compiled import compiled

_NUDGE = 1e-10  # added to every supply, so that no two edges empty at once and pivots cannot cycle


def cheapest_transport(costs: NDArray, supplies: NDArray, demands: NDArray) -> list[float]:
    """`costs`: (problems, n, n). `supplies` and `demands`: (problems, n), with equal sums."""
    size = supplies.shape[1]
    tree, values = np.empty((4, 2 * size), np.int64), np.empty((3, 2 * size))
    amounts = np.hstack([supplies + _NUDGE, demands])
    amounts[:, -1] += size * _NUDGE
    return [_simplex(cost, amount, tree, values) for cost, amount in zip(costs, amounts, strict=True)]


@compiled
def _simplex(cost: NDArray, left: NDArray, tree: NDArray, values: NDArray) -> float:
    """The cheapest way to meet the demands in `left`, which is used up. `tree` and `values` are scratch space."""
    n = cost.shape[0]
    parent, depth, seen, stack = tree[0], tree[1], tree[2], tree[3]
    flow, price = values[0], values[1]
    for node in range(2 * n):
        parent[node], seen[node] = -1, 0

    # Start: each row fills its cheapest open columns. Every step closes one node, which hangs from the other.
    row, open_columns, root = 0, n, n
    while row < n:
        best = -1
        for j in range(n):
            if parent[n + j] < 0 and (best < 0 or cost[row, j] < cost[row, best]):
                best = j
        root = n + best
        if open_columns == 1 or (row < n - 1 and left[row] <= left[root]):
            closed, other, row = row, root, row + 1
        else:
            closed, other, open_columns = root, row, open_columns - 1
        parent[closed], flow[closed] = other, left[closed]
        left[other] -= left[closed]

    depth[root], price[root], row = 0, 0.0, 0
    for step in range(1, 100 * n):
        # Prices make every tree edge cost exactly the sum of its two ends.
        seen[root] = step
        for node in range(2 * n):
            height = 0
            while seen[node] != step:
                stack[height], height, node = node, height + 1, parent[node]
            while height:
                height -= 1
                up, node = node, stack[height]
                price[node] = cost[min(node, up), max(node, up) - n] - price[up]
                depth[node], seen[node] = depth[up] + 1, step

        # The edge that saves most among the next few rows enters; if none anywhere does, this is the optimum.
        saving, a, b = -1e-7, -1, -1
        for looked in range(n):
            row = row + 1 if row + 1 < n else 0
            for j in range(n):
                reduced = cost[row, j] - price[row] - price[n + j]
                if reduced < saving:
                    saving, a, b = reduced, row, n + j
            if a >= 0 and looked >= 7:
                break
        if a < 0:
            break

        # Around the cycle that it closes, edges gain and lose in turn. The first to run empty leaves.
        amount, leaving, node, previous = np.inf, -1, a, b
        u, v = a, b
        while u != v:
            if depth[u] >= depth[v]:
                if u < n and flow[u] < amount:
                    amount, leaving, node, previous = flow[u], u, a, b
                u = parent[u]
            else:
                if v >= n and flow[v] < amount:
                    amount, leaving, node, previous = flow[v], v, b, a
                v = parent[v]
        while a != u:
            flow[a] += -amount if a < n else amount
            a = parent[a]
        while b != u:
            flow[b] += amount if b < n else -amount
            b = parent[b]
        while previous != leaving:
            up, carried = parent[node], flow[node]
            parent[node], flow[node] = previous, amount
            previous, node, amount = node, up, carried

    total = 0.0
    for node in range(2 * n):
        if node != root:
            total += flow[node] * cost[min(node, parent[node]), max(node, parent[node]) - n]
    return total
