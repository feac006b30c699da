// Power iteration on a tridiagonal matrix, with Tpetra in one process.
#include <Tpetra_Core.hpp>
#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_Vector.hpp>
#include <algorithm>
#include <cstdio>

int main(int argc, char** argv) {
  using Index = Tpetra::Map<>::global_ordinal_type;
  constexpr Index size = 100;
  const Tpetra::ScopeGuard tpetra(&argc, &argv);
  const auto map = Teuchos::rcp(new Tpetra::Map<>(size, 0, Tpetra::getDefaultComm()));

  Tpetra::CrsMatrix<> matrix(map, 3);
  for (Index row = 0; row < size; ++row) {
    for (Index column = std::max<Index>(row - 1, 0); column < std::min(row + 2, size); ++column) {
      const double value = row == column ? 2 : 1;
      matrix.insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix.fillComplete();

  Tpetra::Vector<> x(map);
  Tpetra::Vector<> y(map);
  x.putScalar(1);
  for (int iteration = 0; iteration < 20; ++iteration) {
    matrix.apply(x, y);
    x.update(1 / y.norm2(), y, 0);
  }
  std::printf("eigenvalue %.1f\n", y.norm2());
}
