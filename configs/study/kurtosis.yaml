# Experiment 1 and Table 3 of the spectral kurtosis paper.
title: Spectral kurtosis, its embedding, and the spectrogram
settings: {data: sim_bistatic}
variants:
  map_embedded: {model: sk_resnet34, model.image: map}
  map: {model: sk_resnet34, model.image: map, model.embedding: false}
  curve_embedded: {model: sk_resnet34, model.image: curve}
  curve: {model: sk_resnet34, model.image: curve, model.embedding: false}
  spectrogram: {model: spectrogram_resnet34}
paper:
  source: the mean of Table 3's recalls, on the authors' measured data, split 70/30; not comparable
  accuracy: {curve_embedded: 98.49, curve: 94.73, spectrogram: 87.77}
