# The DS-STCAGCN paper prefers GCN to GAT without testing it.
title: GCN against other graph layers
settings: {model: dsstcagcn}
variants:
  gcn: {model.graph: gcn}
  gat: {model.graph: gat}
  sage: {model.graph: sage}
  chebyshev: {model.graph: chebyshev}
