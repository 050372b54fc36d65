names = ['kernel']
