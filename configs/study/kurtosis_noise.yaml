# Experiment 3 of the spectral kurtosis paper. The echoes are simulated almost clean, so that the
# added noise sets the ratio.
title: Spectral kurtosis in noise
settings: {data: sim_bistatic, data.snr_db: [40, 40], model: sk_resnet34}
variants:
  trained_in_noise: {noise.train: true}
  trained_clean: {noise.train: false}
conditions:
  snr-20: {noise.snr_db: -20}
  snr-15: {noise.snr_db: -15}
  snr-10: {noise.snr_db: -10}
  snr-5: {noise.snr_db: -5}
  snr0: {noise.snr_db: 0}
  snr5: {noise.snr_db: 5}
  snr10: {noise.snr_db: 10}
