project('escapement', 'c', version: '0.2.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=c2x', 'warning_level=2', 'optimization=3', 'debug=true'])

# Debian 12's Meson knows C23 only as c2x.
cc = meson.get_compiler('c')
if not cc.version().version_compare(cc.get_id() == 'gcc' ? '>= 16' : '>= 22')
  error('GCC 16 or clang 22 is required, found @0@ @1@'.format(cc.get_id(), cc.version()))
endif
add_project_arguments(
  '-D_GNU_SOURCE', '-DESCAPEMENT_VERSION="@0@"'.format(meson.project_version()),
  '-fno-math-errno',
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
                             '-Wvla', '-Wundef', '-Wno-psabi'),
  language: 'c')
if get_option('emulate_v4')
  add_project_arguments('-DISA_EMULATE_V4', language: 'c')
endif

includes = include_directories('include')
libm = cc.find_library('m')
libraries = [libm, dependency('threads'), dependency('openblas'), dependency('lapacke'),
             dependency('htslib'), dependency('jansson'), dependency('sqlite3'),
             dependency('libmicrohttpd'), dependency('libsodium'), dependency('libsystemd'),
             dependency('libutf8proc'), dependency('libdeflate')]

# Each directory adds to `sources`, and to `kernel_sources` what is compiled per instruction set.
sources = []
kernel_sources = []
subdir('web')
directories = [
  'base',
  'dataset',
  'coalescent',
  'nn',
  'tempering',
  'formats',
  'cohort',
  'smc',
  'screening',
  'likelihood',
  'demography',
  'demography/priors',
  'demography/split',
  'roh',
  'tmrca',
  'genealogy',
  'arg',
  'spec',
  'trees',
  'table',
  'export',
  'stages',
  'job',
  'store',
  'service',
]
foreach directory : directories
  subdir('src' / directory)
endforeach

instruction_sets = {'baseline': ['-DSIMD_LANES=4']}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'v3': ['-DSIMD_LANES=8', '-march=x86-64-v3'],
    'v4': ['-DSIMD_LANES=16', get_option('emulate_v4') ? '-march=x86-64-v3' : '-march=x86-64-v4'],
  }
endif
kernel_options = get_option('sanitize_kernels') ? [] : ['-fno-sanitize=all', '-O3']
kernels = []
foreach name, flags : instruction_sets
  kernels += static_library('kernels_' + name, kernel_sources, include_directories: includes,
                            c_args: [flags, kernel_options, '-DISA_SUFFIX=' + name,
                                     '-ffp-contract=fast'],
                            dependencies: libraries)
endforeach

core = declare_dependency(
  link_with: static_library('escapement', sources, include_directories: includes,
                            link_whole: kernels, dependencies: libraries),
  include_directories: includes, dependencies: libraries)

subdir('src/cli')
subdir('packaging')
subdir('tests')
