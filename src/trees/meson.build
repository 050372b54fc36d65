sources += files(
  'archive.c',
  'archive_reader.c',
  'archive_writer.c',
  'kastore.c',
  'mutated_trees.c',
  'tskit_file.c',
)
