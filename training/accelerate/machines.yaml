# Two machines of eight GPUs, which share the data and output folders. Launch on each, with its
# --machine_rank and the first one's --main_process_ip.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16
main_process_port: 29500
rdzv_backend: static
same_network: true
