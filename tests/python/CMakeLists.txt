if(NOT SCREE_PYTHON)
  scree_test(python cpu sh -c "echo skipped: this build has no SCREE_PYTHON && exit 77")
  return()
endif()

set(settings PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
set(pytest ${Python_EXECUTABLE} -m pytest)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(on_every_pe ${pytest} ${here}/test_arrays.py ${here}/test_misuse.py ${here}/test_properties.py)

foreach(pes 1 2 3)
  scree_test(python.${pes} cpu ${settings} scree-run -n ${pes} ${on_every_pe} --seeds 60)
  scree_test(python.${pes} cuda ${settings} GPUSIM_SEED=2${pes} scree-run -n ${pes} ${on_every_pe} --seeds 10)
endforeach()
scree_test(python.jobs cpu ${settings} ${pytest} ${here}/test_jobs.py)
scree_test(python.jobs cuda ${settings} ${pytest} ${here}/test_jobs.py -k "exits or closed or ctrl_c or example")
scree_test(python.torch cpu ${settings} ${here}/with-torch.sh ${Python_EXECUTABLE})
