// Runs its arguments as statements in which FEE is a C++ function. FeePeer.java is Flink's side.

#include <cstdint>
#include <string_view>

#include <weir/sql.hpp>

int main(int argc, char** argv) {
  weir::TableEnvironment tables;
  tables.create_function("fee", [](std::int64_t price, std::string_view channel) {
    return channel.starts_with("partner") ? price / 20 : price / 50;
  });
  for (int statement = 1; statement < argc; ++statement) tables.execute_sql(argv[statement]).wait();
}
