arb = cc.find_library('flint-arb', required: get_option('tests'))
names = ['exact', 'flow'] + (arb.found() ? ['field'] : [])
helpers = files('decoded.c', '../../../src/tmrca/field.c')
extra = [arb, cc.find_library('flint', required: arb.found())]
