# The lower half of Table 10 of the DS-STCAGCN paper.
title: Size of the graph's neighbourhood
settings: {model: dsstcagcn}
reference: tau3
variants:
  tau1: {model.tau: 1}
  tau2: {model.tau: 2}
  tau3: {model.tau: 3}
  tau4: {model.tau: 4}
  tau5: {model.tau: 5}
  tau6: {model.tau: 6}
paper:
  source: Table 10, on LSS-DAUR-1.0 under the paper's own protocol; not comparable
  accuracy: {tau1: 98.88, tau2: 98.88, tau3: 99.73, tau4: 98.51, tau5: 98.68, tau6: 98.64}
