# Table 8 of the DS-STCAGCN paper.
title: DS-STCAGCN against its baselines
show: [speed]
variants:
  dsstcagcn: {model: dsstcagcn}
  cbam_swin: {model: cbam_swin}
  efficientnetv2_s: {model: efficientnetv2_s}
  convnext_tiny: {model: convnext_tiny}
  bilstm: {model: bilstm}
  transformer: {model: transformer}
  xgboost: {model: xgboost}
paper:
  source: Table 8, on LSS-DAUR-1.0 under the paper's own protocol; not comparable
  accuracy:
    {dsstcagcn: 99.73, convnext_tiny: 97.86, efficientnetv2_s: 97.39, cbam_swin: 78.58, bilstm: 87.32,
     transformer: 92.31, xgboost: 77.22}
