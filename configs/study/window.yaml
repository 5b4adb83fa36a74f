# The upper half of Table 10 of the DS-STCAGCN paper.
title: Window length and recognition lag
show: [lag]
variants:
  T30: {data.window: 30}
  T25: {data.window: 25}
  T20: {data.window: 20}
  T15: {data.window: 15}
  T10: {data.window: 10}
  T5: {data.window: 5}
paper:
  source: Table 10, DS-STCAGCN on LSS-DAUR-1.0 under the paper's own protocol; not comparable
  accuracy: {T30: 99.73, T25: 98.80, T20: 97.74, T15: 96.59, T10: 87.32, T5: 59.37}
