def ctxGetCurrent():
    return 1


def occupancyMaxActiveBlocksPerMultiprocessor(func, blockSize, dynamicSMemSize):
    return 1
