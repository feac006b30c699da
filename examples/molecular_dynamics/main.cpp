extern "C" int simulate(int argc, char** argv);

int main(int argc, char** argv) { return simulate(argc, argv); }
