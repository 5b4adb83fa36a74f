# Figure 18 and Table 11 of the DS-STCAGCN paper. experiment=paper_recipe gives its kind of noise.
title: Accuracy in noise
variants:
  trained_in_noise: {noise.train: true}
  trained_clean: {noise.train: false}
conditions:
  snr-10: {noise.snr_db: -10}
  snr-5: {noise.snr_db: -5}
  snr0: {noise.snr_db: 0}
  snr5: {noise.snr_db: 5}
  snr10: {noise.snr_db: 10}
  snr15: {noise.snr_db: 15}
  snr20: {noise.snr_db: 20}
paper:
  source: section 6.6, on LSS-DAUR-1.0 with equation 27's noise and the paper's own protocol; not comparable
  accuracy:
    {"trained_in_noise, snr-10": 74.92, "trained_in_noise, snr5": 98.64,
     "trained_in_noise, snr15": 100, "trained_in_noise, snr20": 100}
