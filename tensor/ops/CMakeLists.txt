warpglass_part(tensor_ops USES tensor_autograd)
