# The settings of both papers. docs/configuration.md explains each key.
seed: 1

# Your own data, one row a job.
systems: config/systems.csv
survey: config/lenses.csv
quasars: config/quasars.csv

h0:
  omega_m: 0.3
  examples: 0 # simulated quasars, never combined with those of the sheet

# Al Otaibi, Tino and Raychaudhury (2016)
delay:
  rate_functions: 100
  batch_size: 50 # rate functions a job
  methods: [kre, ipe, bayes]
  rate: # Eq. 16
    duration: 400
    kernels: 80
    width_factor: 3
    weight_range: [-1, 1]
    peak: 2
  paper:
    delays: [20, 22, 25, 28]
    range: [10, 40]
    starts: [10, 20, 30, 40]
  blind: # delays at random, so that a constant answer does badly
    draws: 4 # for each rate function
    delays_between: [5, 55]
    range: [0, 60]
    starts: [0, 10, 20, 30, 40, 50, 60]
  photon_scaling: # the blind protocol on fainter and brighter sources
    rate_functions: 50
    brightness: [0.25, 1, 8, 64]
  fluxes: # the paper's protocol on daily fluxes
    days: 400 # in the rate's duration
    noise: [0.05, 0.5] # of the rate's peak; the second is about that of a day's photons

# Brewer and Lewis (2005)
inversion:
  lens: {b: 0.5, epsilon: 0.25, core: 0.1}
  image_size: 64 # pixels across [-1, 1]
  source_size: 32 # pixels across [-0.5, 0.5]
  source: # the paper does not give its two Gaussians
    - {x: -0.1, y: 0.08, sigma: 0.18, peak: 200}
    - {x: 0.24, y: -0.22, sigma: 0.14, peak: 110}
  noise: 5
  breeding:
    population: 50
    mutation_rate: 0.001
    crossover_rate: 0.9
    selection_pressure: 10
    step_fraction: 0.5 # of mutations that are small steps; the rest redraw the gene
    step_size: 8
    start: zeros # or random
    black_sheep: 0 # shares of the children; the paper only proposes these two
    parasites: 0
  reconstruction: # Figures 2, 7 and 8
    generations: 5000
    replicates: 10
    snapshots: [10, 100, 500, 1000, 5000]
    stop_error: 0
  sweeps: # Figures 3 to 6
    generations: 5000
    replicates: 10
    values:
      mutation_rate: [0.0001, 0.001, 0.01]
      crossover_rate: [0.1, 0.5, 0.9]
      selection_pressure: [1, 5, 10]
      population: [10, 50, 100]
      step_fraction: [0, 0.5, 1]
  bounds: # of the lens genes and of Powell's method
    b: [0.3, 0.7]
    epsilon: [0, 0.5]
    core: [0, 0.3]
  lens_genes: # section 4.1
    generations: 3500
    replicates: 10
  scans:
    replicates: 3
    cold: # Figures 9 and 10
      generations: [200, 3500]
      b: {from: 0.3, to: 0.7, step: 0.01}
    warm: # Figure 11
      generations: [200]
      b: {from: 0.4, to: 0.6, step: 0.001}
      epsilon: {from: 0.15, to: 0.35, step: 0.001}
      core: {from: 0, to: 0.2, step: 0.001}
  grid: # one job for each b
    generations: 3500
    b: {from: 0.42, to: 0.58, step: 0.04}
    epsilon: {from: 0.1, to: 0.4, step: 0.05}
    core: {from: 0, to: 0.2, step: 0.05}
  powell:
    start: {b: 0.42, epsilon: 0.12, core: 0.2}
    generations: 2000 # for each lens tried
    trials: {genetic: 1200, exact: 3000}
  blurred: # the genetic algorithm against the linear solver
    psf_fwhm: 2.5 # pixels
    generations: 5000
  variants: # the shares to try, with the generations and replicates of sweeps and of lens_genes
    source: {black_sheep: [0.1, 0.5], parasites: [0.1, 0.5]}
    lens_genes: {black_sheep: [0.1], parasites: [0.1]}
