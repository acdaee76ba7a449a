"""Models that several test files use."""

import networkx as nx
import numpy as np
import scipy.sparse

from hwanneal.model.couplings import Dense, Sparse
from hwanneal.model.network import Network


def network_of(weights, bias, kind="sparse", low=-1.0):
    if kind == "dense":
        return Network.of_thresholds(Dense(len(bias), weights.ravel().copy()), bias, low)
    rows = scipy.sparse.csr_array(weights)
    return Network.of_thresholds(
        Sparse(len(bias), rows.indptr.astype("u4"), rows.indices.astype("u4"), rows.data), bias, low
    )


def weighted(graph, seed):
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.normal() for edge in graph.edges}, "weight")
    return graph


def glass(nodes=300, degree=10, seed=1):
    return weighted(nx.random_regular_graph(degree, nodes, seed), seed)


CROSS = [[0, -0.25, 0], [-0.25, 2, -0.25], [0, -0.25, 0]]  # the thesis's template (2.33)
FULL = [[1, 1, 1], [1, 2, 1], [1, 1, 1]]  # and (4.48)


def two_cells(**options):
    return Network([[2, -0.5], [-0.5, 2]], [0.2, -0.5], **options)
