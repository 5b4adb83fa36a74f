# Experiment 2 of the spectral kurtosis paper.
title: Two drones, two birds and a person
settings: {data: sim_bistatic, data.classes: 5}
variants:
  map_embedded: {model: sk_resnet34, model.image: map}
  curve_embedded: {model: sk_resnet34, model.image: curve}
  spectrogram: {model: spectrogram_resnet34}
paper:
  source: section 5.3.2, on the authors' measured data, split 70/30; not comparable
  accuracy: {curve_embedded: 93}
