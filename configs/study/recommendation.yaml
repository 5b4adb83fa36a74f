# RADARREC_DATA names the folder that holds rdrd/ and cw-bird-drone/.
title: radarrec_net against each paper's model
settings: {trainer.epochs: 60}  # one budget for every model
variants:
  papers_model: {}
  papers_model_augmented:
    {augment.jitter: true, augment.shift: 0.05, augment.mirror: true, augment.clutter: 0.25, seeds: 1}
  radarrec_net: {model: radarrec_net}
conditions:
  rdrd_1: &rdrd {model: dsstcagcn, data: rdrd, data.root: "${oc.env:RADARREC_DATA}/rdrd", data.window: 1}
  rdrd_3: {<<: *rdrd, data.window: 3}
  rdrd_30: {<<: *rdrd, data.window: 30}
  sim_tracks_10: {model: dsstcagcn, data: sim_tracks, data.window: 10}
  cw_noisy:
    {model: sk_resnet34, data: signals, data.root: "${oc.env:RADARREC_DATA}/cw-bird-drone", noise.snr_db: -15}
  sim_bistatic_noisy: {model: sk_resnet34, data: sim_bistatic, data.classes: 5, noise.snr_db: -10}
# A random third of each class's RDRD groups, which played no part in any choice of design.
apart:
  [Cars/13-29, Cars/13-38, Cars/13-49, Cars/13-54, Cars/15-42, Drones/15-30, Drones/15-33,
   Drones/15-36, Drones/15-38, Drones/15-47, Drones/16-15, Drones/16-17, People/10-45,
   People/11-23, People/12-29, People/12-57, People/16-06]
