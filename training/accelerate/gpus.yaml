# One machine, with a copy of the model on each GPU. Override with --num_processes.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8
main_process_ip: 127.0.0.1
