# The shared tasks' files that the recipes use, pinned by commit and SHA-256.
conll2018:
  credit: Cotterell et al. 2018
  url: https://raw.githubusercontent.com/sigmorphon/conll2018/490e2e0693241f708670d9d1c56803b754fab7cd
  files:
    arabic-dev: {path: task1/all/arabic-dev, sha256: 973b1d454b4f5e7ce999f92c00e0426616e5036bb8ac9e9c18020c921cf9205a}
    arabic-test: {path: task1/all/arabic-test, sha256: 10b19d8fa3e92f822d22955332433df15fdf202d5ce77b7376a4af9ed88c315d}
    arabic-train-high: {path: task1/all/arabic-train-high, sha256: a9b1222ea36bd86bc1293865aa2b605231bebf8f1564f24317d95839941d0fef}
    arabic-train-low: {path: task1/all/arabic-train-low, sha256: de193694af6da6f576419238988fa99fc8f99d8178b0b390b7f4b957a784fa2c}
    arabic-train-medium: {path: task1/all/arabic-train-medium, sha256: a60b5f50043f011bdf4ad89ba4f1e9a56e8427156d31b963e0a3edf59fbd510d}
    basque-dev: {path: task1/all/basque-dev, sha256: d4d9dde9c8f91c69b8bb4ba73b4969c85ef1b14aa25fc50769a1cb07da431ddb}
    basque-test: {path: task1/all/basque-test, sha256: 63761249c1e5bcdaf60d12e3390cfd147032233e06ea8219b17e9e1727e8ac64}
    basque-train-high: {path: task1/all/basque-train-high, sha256: 57c601cfbfccf4d56f0de560db7ea8dfaad77915d2bc1e6a2324b514eca97bae}
    basque-train-low: {path: task1/all/basque-train-low, sha256: e96f8393cf1224abef147a80bcc9920dda8f993b38a3ef2099760201293d5c97}
    basque-train-medium: {path: task1/all/basque-train-medium, sha256: 17c7c0acaf0ee4f280074cac5497145fde890b7e07ed4639737cf7b086e11b44}
    english-dev: {path: task1/surprise/english-dev, sha256: 643e43b2acb3cfa01b9439c430abb5c8e64d790df092aca096b14ade3ca38631}
    english-test: {path: task1/surprise/english-test, sha256: 25ade78755ad5a038b986e8aa5539def93bd8ae5716a51a975ba67fdaebb6e69}
    english-train-high: {path: task1/surprise/english-train-high, sha256: f5a7cdddb857be47f3a225fcd53edc4ac62843d994cc7407ba121e146c9d4a3a}
    english-train-low: {path: task1/surprise/english-train-low, sha256: 56ef46ef1d53970ac479846b2f75fb8d2495e00e490d83c186b136c3334c3d4b}
    english-train-medium: {path: task1/surprise/english-train-medium, sha256: 4ce579c7f3bc338d50f7fbadf5829e6c9b50cb95440b2baa56ef98bf26923379}
    finnish-dev: {path: task1/all/finnish-dev, sha256: ca6e9365203b7d1197258dcdbf59a566b0683b30c378bff8e7b016250e842dd1}
    finnish-test: {path: task1/all/finnish-test, sha256: 5d6a0ab1b922888ffffeaeb71edeec1692c81bfb86e10aa3e727ddb53aa69626}
    finnish-train-high: {path: task1/all/finnish-train-high, sha256: c604dda59099e4dede8ebce1836e133f5859831fb2430f4053a9326791cfe6dc}
    finnish-train-low: {path: task1/all/finnish-train-low, sha256: 3fd3571617ad659e182f064e22aea6351a344317ff38f4c994ae242bae510ad6}
    finnish-train-medium: {path: task1/all/finnish-train-medium, sha256: 88021cfb28288c4deb574139c588d914e39542264d7f4504055b2946f6d39f2d}
    german-dev: {path: task1/surprise/german-dev, sha256: 9bb375f58a6b4acaf3e1dca778dddd40a611edff9ba6a70ee3bf9e2f6b143926}
    german-test: {path: task1/surprise/german-test, sha256: 49816123840335ea9f65e45cb86ab56a180049ae42a2caa7091c454725748624}
    german-train-high: {path: task1/surprise/german-train-high, sha256: 2c073f9dd942519f0ae05c5b2740fcbb104a15ba817c8d760133fbd096066d6b}
    german-train-low: {path: task1/surprise/german-train-low, sha256: 20dc5a3dd82989b00f861fd9ac70cfcce80aa74d37a5f421c415b1415a174902}
    german-train-medium: {path: task1/surprise/german-train-medium, sha256: 47f01313ba7b1f6e1a3f75c4131328213ede865a80507c777d444efdc07d35a2}
    navajo-dev: {path: task1/all/navajo-dev, sha256: f1178c4c207e2edcdb98a5c6a8126c4af3039650276c1e5cc0d3b06efef56e4a}
    navajo-test: {path: task1/all/navajo-test, sha256: cff61651a88102039d8947835c010e00ab4b91feab010c670edb1e7c7e23738c}
    navajo-train-high: {path: task1/all/navajo-train-high, sha256: 335cc5fb6443982fd5c8a529e71166a1ba4fcf9a2e8ee6e99725efae61a65ec8}
    navajo-train-low: {path: task1/all/navajo-train-low, sha256: e7495cb9a543db947e16e75443fb13833c6dae9b05ec013fb67fabac836b0ddb}
    navajo-train-medium: {path: task1/all/navajo-train-medium, sha256: 9a3f2ee24a62e7c3a2c2d85674e586f12a8df694aa85686e768e98864102e8e0}
    persian-dev: {path: task1/all/persian-dev, sha256: 369b384200ece76509ffd91ce98075481ddf990ab25ab27e181f72b23c834114}
    persian-test: {path: task1/all/persian-test, sha256: 6578256123ddcec70fe43fa2f70ac33cd5d079fbfe74a2d1a5b97ded52adc6a0}
    persian-train-high: {path: task1/all/persian-train-high, sha256: d2c080608fd9ade6d05701373d4af78e403e0a4a945be06c14eed671808707cf}
    persian-train-low: {path: task1/all/persian-train-low, sha256: 04d6c2778676c4cca19d9caeb5e4d80d5e6074ec602077477b93b1506d780eb6}
    persian-train-medium: {path: task1/all/persian-train-medium, sha256: 9ce831440284c906f43a626dd4bcada61c84daef59a521f150e12a2f4d3cbf2f}
    sanskrit-dev: {path: task1/all/sanskrit-dev, sha256: 9e4580399898bda5e6bf646c68284575069774a214c3be8270e8211bb05b9130}
    sanskrit-test: {path: task1/all/sanskrit-test, sha256: 4ffe4939e6aa4acd1973a0eb0b415dc36ae7e9e880fcc2f1abdb786d30575204}
    sanskrit-train-high: {path: task1/all/sanskrit-train-high, sha256: a4e05956524f011ffa498e2673f8b10b3abf415e41dfb2942cc873a28577ece3}
    sanskrit-train-low: {path: task1/all/sanskrit-train-low, sha256: 8dad490d82f0ef03ddfb132005d5e9a84381c7fbe15b04702e835bb70395afe4}
    sanskrit-train-medium: {path: task1/all/sanskrit-train-medium, sha256: 4dd745fa707bd99ca8e11a07fbeb346bc0b246fc3e0f2ead2e321f292c36ebf7}
    turkish-dev: {path: task1/all/turkish-dev, sha256: fd8c8d91cc7a28db4340851a7c430c5428660fed1c7519808dd392ac2c3fc1ac}
    turkish-test: {path: task1/all/turkish-test, sha256: 96b4682010a819f29a59768a163c27ebd4ce6152c1ccd6ee8164941fa658a1da}
    turkish-train-high: {path: task1/all/turkish-train-high, sha256: 90cd87bc072a683c1a2b9a8dffeefe4a1690e37154f0912c45ea8e9d525f1f16}
    turkish-train-low: {path: task1/all/turkish-train-low, sha256: b2a911d5d56c970d790ccec6ed7895fcdcb9adc7375ba2a337073e45fc3b41d8}
    turkish-train-medium: {path: task1/all/turkish-train-medium, sha256: c68a33910c0552bb85ac0d2d52133e3e945538badee686fe8adcc418a147a021}
    zulu-dev: {path: task1/all/zulu-dev, sha256: 71cdabf400406c1d3c145083c60e7aac5b29116787fc47072afe3434a583a440}
    zulu-test: {path: task1/all/zulu-test, sha256: a3bceaa648b5f082d2a8fce379802bd74e0481b79cff1f91f1d95eaf23f85fd1}
    zulu-train-high: {path: task1/all/zulu-train-high, sha256: 7f5cab0de9e51abb7ce7712e928a732bd9c4a897712f65e8d7fb591fb58177c4}
    zulu-train-low: {path: task1/all/zulu-train-low, sha256: b7d2d32fea8ef8545a0b4f9625193067244c3933d3ae1c0653941197a0395acf}
    zulu-train-medium: {path: task1/all/zulu-train-medium, sha256: 7b147eff52e01c9fc16228c83ceb3efa28db5d773fb452b04be8c14157e031f8}
conll2017:
  credit: Cotterell et al. 2017
  url: https://raw.githubusercontent.com/sigmorphon/conll2017/519bb1677a7c747b3863d37069ffd395062288d8
  files:
    russian-dev: {path: all/task1/russian-dev, sha256: e6842eda6612537689724d0561dc46167c589b3185c4684da370b96685944ecf}
    russian-test: {path: answers/task1/russian-uncovered-test, sha256: 161ecbf4aaa5516fdada4c074d224c8915ea4fd85aa5a9a3924f82bc7ce4a816}
    russian-train-high: {path: all/task1/russian-train-high, sha256: b2ed85de1cbbb38628d246c12d608ed3f228dd647da922392404e6999c2c13e4}
    russian-train-low: {path: all/task1/russian-train-low, sha256: 7122f55e2157f859a8fd1fb4ff1c11527bc1a171f8f030a885ef401a564f25ba}
    russian-train-medium: {path: all/task1/russian-train-medium, sha256: ac4eef045b9a9c7d784da10b500c7424422197d73312a01333ae6b130d00c38d}
multi30k: # German to English; multi30k-reversed is English to German
  credit: Elliott et al. 2016
  url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a
  sentences: 10000 # Only so many lines of a file are used, and `used_sha256` is theirs.
  files:
    train.de: {path: data/task1/tok/train.lc.norm.tok.de, sha256: cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505, used_sha256: 31b3ae08ce36e744f0b8aff16daad12dfd90ccb1210581e745e7fe0f2a463fb3}
    train.en: {path: data/task1/tok/train.lc.norm.tok.en, sha256: 08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119, used_sha256: 17f969d10b1e2c952ddcb0efb1740c692cd972d1ae5905a3e3ed3653614a05dc}
    dev.de: {path: data/task1/tok/val.lc.norm.tok.de, sha256: 97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00}
    dev.en: {path: data/task1/tok/val.lc.norm.tok.en, sha256: 46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec}
    test.de: {path: data/task1/tok/test_2016_flickr.lc.norm.tok.de, sha256: c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4}
    test.en: {path: data/task1/tok/test_2016_flickr.lc.norm.tok.en, sha256: 5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2}
pud: # News and Wikipedia, in German and English
  credit: Zeman et al. 2017
  url: https://raw.githubusercontent.com/UniversalDependencies
  treebank: 500 # So many sentences are taken from the start, as their words in lower case.
  files:
    news.de: {path: UD_German-PUD/ff80846ae60a0a70fc4d6251ef73e6a483a620ee/de_pud-ud-test.conllu, sha256: a530bdb50349bbd7c13706b6a759a9d73e8f514fff41fbf27149e914b0c3e723, used_sha256: 315b15f47334fcab113224ffe76abf56b8cc1a978bedf186d45130b17df98888}
    news.en: {path: UD_English-PUD/f16eba4ae7f3d161870ed320676c5088b8fa476c/en_pud-ud-test.conllu, sha256: c80584f2bc2b31d5bada78a1136f9feec7ac49e5e18898db02dea434b5b8f0aa, used_sha256: c80c097b7e525566e5719479e114f599e62549e0c8f87d5052db5bc611d99300}
