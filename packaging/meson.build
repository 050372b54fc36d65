prefix = get_option('prefix')
confdir = prefix / get_option('sysconfdir') / 'escapement'
docdir = get_option('datadir') / 'doc/escapement'

custom_target('man page', input: ['reference.py', '../schemas/job.json', 'escapement.1.in'],
              output: 'escapement.1', capture: true,
              command: [find_program('python3'), '@INPUT0@', 'man', '@INPUT1@', '@INPUT2@'],
              install: true, install_dir: get_option('mandir') / 'man1')

configure_file(input: '../systemd/escapement.service.in', output: 'escapement.service',
               configuration: {'bindir': prefix / get_option('bindir'), 'confdir': confdir},
               install_dir: 'lib/systemd/system')
install_data('../systemd/escapement.sysusers', rename: 'escapement.conf',
             install_dir: 'lib/sysusers.d')

# Installing again must not replace the administrator's settings.
meson.add_install_script(
  find_program('sh'), '-c', '[ -e "$DESTDIR$2" ] || install -D -m 644 "$1" "$DESTDIR$2"', 'sh',
  files('escapement.conf'), confdir / 'escapement.conf')

install_subdir('../docs', install_dir: docdir, strip_directory: true,
               exclude_files: ['example/demo.sh'])
