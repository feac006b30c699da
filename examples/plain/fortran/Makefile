# Put the folder of viewbridge.pc in PKG_CONFIG_PATH.
FC = gfortran
VIEWBRIDGE := $(shell pkg-config --variable=fortran_source viewbridge)

distance: distance.f90 viewbridge.o
	$(FC) $(FFLAGS) $^ -o $@ $(shell pkg-config --libs viewbridge)

viewbridge.o: $(wildcard $(dir $(VIEWBRIDGE))*)
	$(FC) $(FFLAGS) -c $(VIEWBRIDGE)
