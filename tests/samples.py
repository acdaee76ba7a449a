"""Models that several test files use."""

import networkx as nx
import numpy as np
import scipy.sparse

from hwanneal.model.couplings import Dense, Sparse
from hwanneal.model.network import Network


def network_of(weights, bias, kind="sparse", low=-1.0):
    if kind == "dense":
        return Network(Dense(len(bias), weights.ravel().copy()), bias, low)
    rows = scipy.sparse.csr_array(weights)
    return Network(Sparse(len(bias), rows.indptr.astype("u4"), rows.indices.astype("u4"), rows.data), bias, low)


def weighted(graph, seed):
    rng = np.random.default_rng(seed)
    nx.set_edge_attributes(graph, {edge: rng.normal() for edge in graph.edges}, "weight")
    return graph


def glass(nodes=300, degree=10, seed=1):
    return weighted(nx.random_regular_graph(degree, nodes, seed), seed)
