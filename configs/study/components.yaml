# Table 9 of the DS-STCAGCN paper.
title: What each part of DS-STCAGCN adds
settings: {model: dsstcagcn}
variants:
  full: {}
  no_kinematics: {model.kinematics: false}
  d_to_p_only: {model.cross_attention: d_to_p}
  p_to_d_only: {model.cross_attention: p_to_d}
  no_cross_attention: {model.cross_attention: none}
  no_temporal_attention: {model.temporal_attention: false}
  no_gcn: {model.graph: none}
  no_temporal_or_gcn: {model.temporal_attention: false, model.graph: none}
paper:
  source: Table 9, on LSS-DAUR-1.0 under the paper's own protocol, at the best epoch; not comparable
  accuracy:
    {full: 99.90, no_kinematics: 96.95, d_to_p_only: 98.98, p_to_d_only: 98.64, no_cross_attention: 97.63,
     no_temporal_attention: 98.31, no_gcn: 96.61, no_temporal_or_gcn: 92.54}
