# Every setting, at its default. Copy this file to the place that `organizer status` names,
# or pass it with `organizer --config FILE`, and keep only what you change.

scan:
  # Files and folders to leave out, in any letter case. A pattern is a name ("Podcasts", "*.m4b") or
  # the end of a path ("Ableton/Samples"); * and ? are wildcards. Your list replaces this one.
  exclude: [Podcasts, Audiobooks, Sample Packs, "*.m4b"]
  # Processes that analyse tracks. 0 means one for each core.
  workers: 0
  # Listen to whole tracks instead of a few excerpts. Several times slower; changing it analyses everything again.
  whole_tracks: false
  # Seconds after which a file that hangs its decoder is given up.
  timeout: 120

# How `label --from-tags` reads the genres already in your files.
labels:
  # A genre in the files, and the one of yours that it counts as: {Rap: Hip-Hop, Baroque: Classical}
  aliases: {}
  # Adopt only these genres, after the aliases. Empty means all.
  only: []

learn:
  # What turns labels into genres: laprls, rls, nn, svm, gp or self-taught.
  method: laprls
  # What the methods and mood learn from: scan, or marsyas (after `scan --marsyas`).
  features: scan
  # The measures of similarity to fuse. "deep" counts only after `scan --deep`.
  measures: [descriptor, mfcc-emd, fluctuation, histogram, tempo, deep]
  # For gp: the kernel (lin, se, rq, mat3, or a sum such as se+rq), the likelihood (logistic or erf),
  # and the approximation (laplace, or ep for expectation propagation).
  kernel: mat3
  likelihood: logistic
  inference: laplace
  # For self-taught: pca, nmf or sparse.
  dictionary: pca

deep:
  # The encoder for `scan --deep`: a name on huggingface.co or a folder, or a list of them.
  model: openai/whisper-tiny

tags:
  # Give a tagged file its old modification time. Servers and backups that go by that time then miss the edit.
  keep_mtime: false
  # Tag a file that has other hard links. It becomes a file of its own, and the other names keep the old content.
  break_hard_links: false
  # What stands between a track's genres where the format has only one value, as in ID3v2.3 and WAV's INFO.
  separator: "; "
  # Use the separator in every format, for a player that shows only the first of several values.
  always_join: false
  # Write only the main genre of a track that has several.
  main_genre_only: false
  # Write the parents of a sub-genre too, after it: Deep House, then House.
  parents: false
  # The code page of old tags that state none, such as cp1251 or shift_jis. It lets a new tag take over their titles.
  code_page: ""

playlists:
  # m3u8, m3u for MPD, rekordbox or serato.
  format: m3u8
  # relative (to the playlist), absolute, or uri (file:// addresses, for VLC).
  paths: relative
  # Write paths relative to this folder instead: for MPD, its music_directory.
  relative_to: ""
  # What a server in a container calls the folder relative_to, such as /music.
  prefix: ""
  # A genre's playlist holds labels and sure guesses, and the rest goes to Unsorted. false is the same as --all.
  confident: true

mood:
  # The kernel of the regression from sound to valence and arousal; as for gp above.
  kernel: se
  # An estimated mood is written when its word is at least this likely to be right. Nine in ten of those then are.
  confidence: 0.75
  # For pleasant and lively, unpleasant and lively, unpleasant and quiet, pleasant and quiet, and the centre.
  words: [Happy, Tense, Sad, Calm, Neutral]
