# Remedies for loops in translation: the counter, and what OpenNMT-py offers itself. The models are
# those of the recipe `stock`, with a new optimiser where the rate starts to fall, so that an option
# can be added to the last stage alone. All values were chosen on dev, English to German, seed 1.
languages: [multi30k-reversed, multi30k]
sizes: [high]
seeds: 5
inputs: [test, joined, news]
searches:
  - {beam_size: 1}
  - {beam_size: 5}
  - {beam_size: 1, block_ngram_repeat: 6}
systems:
  lstm:
    pieces: 2000
    start:
      like: stock/subword-lstm
      options: {train_steps: 1500, valid_steps: 1500, start_decay_steps: null, decay_steps: null}
    options: {learning_rate: 0.003, train_steps: 600, valid_steps: 600, start_decay_steps: 200, decay_steps: 200}
    throughout: true # Added late, the counter costs an LSTM more BLEU, and cuts long inputs shorter.
    added:
      - {counter: s}
      - {counter: s, counter_relative: true}
      - {coverage_attn: true, lambda_coverage: 0.1} # Not tuned.
    remedies: # The host's coverage penalties crash with this decoder.
      - &short_ban {beam_size: 1, block_ngram_repeat: 3}
      - &ban {beam_size: 5, block_ngram_repeat: 6}
      - &shorter {beam_size: 5, alpha: 0.7}
    seconds: {high: 25} # for a decoding and its share of training, on one core, for --dry-run
  transformer:
    pieces: 2000
    start:
      like: stock/subword-transformer
      options: {train_steps: 2100, valid_steps: 2100, decay_method: noam, start_decay_steps: null, decay_steps: null, matmul_precision: medium}
    options: {decay_method: none, learning_rate: 0.001, train_steps: 900, valid_steps: 900, start_decay_steps: 300, decay_steps: 300}
    added:
      - {counter: i, counter_relative: true}
      - {counter: u, counter_gamma: 2} # The paper's 50 costs a point of BLEU.
    remedies:
      - *short_ban
      - *ban
      - *shorter
      - {beam_size: 5, coverage_penalty: summary, beta: 0.3, stepwise_penalty: true}
    seconds: {high: 20}
