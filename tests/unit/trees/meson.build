names = ['archive']
