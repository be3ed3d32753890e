data:
  corpus_1: {path_src: train.src, path_tgt: train.tgt, weight: 1}
  valid: {path_src: dev.src, path_tgt: dev.tgt}
transforms: [sentencepiece]
src_subword_model: run/pieces.model
tgt_subword_model: run/pieces.model
share_vocab: true
src_vocab: run/vocab
save_data: run/data
save_model: run/model
overwrite: true
seed: 1

batch_type: tokens
batch_size: 2048
normalization: tokens
bucket_size: 8192
num_workers: 0
label_smoothing: 0.1
optim: adam
train_steps: 20000
valid_steps: 2000
save_checkpoint_steps: 2000

encoder_type: brnn
decoder_type: rnn
global_attention: mlp
layers: 2
hidden_size: 256
word_vec_size: 256
learning_rate: 0.001
