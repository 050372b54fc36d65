names = [
  'fileset',
  'formats',
  'maps',
  'masks',
  'sequences',
  'unsupported',
  'tabular',
  'threads',
  'vcf',
  'vcf_fields',
]
