# Figure 22 of the DS-STCAGCN paper, which has 100 seeds.
title: Spread of accuracy over seeds
seeds: 20
variants:
  model: {}
paper:
  source: section 6.7, DS-STCAGCN on LSS-PR-1.0 under the paper's own protocol; not comparable
  accuracy: {model: 99.86}
