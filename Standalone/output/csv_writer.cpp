#include "Standalone/output/csv_writer.hpp"

#include <array>
#include <charconv>

#include "Standalone/output/output_file.hpp"

namespace gpureco::standalone {
namespace {

class TableFile {
 public:
  TableFile(const std::string& path, std::string_view header) : file_(path) {
    line_.append(header).push_back(',');
    end_line();
  }

  /// Each is followed by the separator, which `end_line` takes back.
  template <class... Number>
  void add(char separator, Number... numbers) {
    (add_one(numbers, separator), ...);
  }

  void end_line() {
    line_.back() = '\n';
    file_.write(line_);
    sum_.add_all(line_);
    line_.clear();
  }

  Fingerprint commit() {
    file_.commit();
    return sum_.result();
  }

 private:
  template <class Number>
  void add_one(Number number, char separator) {
    std::array<char, 32> text;
    line_.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr);
    line_.push_back(separator);
  }

  OutputFile file_;
  Fingerprinter sum_;
  std::string line_;
};

std::string track_columns() {
  constexpr std::array parameters = {"y", "z", "snp", "tgl", "qpt"};
  std::string columns = "x,y,z,px,py,pz,charge,sigma_q_over_pt,chi2,ndf,alpha,";
  for (std::size_t row = 0; row < parameters.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      columns.append("cov_").append(parameters[row]).append("_").append(parameters[column]) += ',';
    }
  }
  return columns + "cluster_ids";
}

}  // namespace

Fingerprint write_tracks(const std::string& path, const tpc::Tracks& tracks,
                         const ClusterIds& ids) {
  TableFile table(path, track_columns());
  for (const tpc::Track& t : tracks) {
    table.add(',', t.x, t.y, t.z, t.px, t.py, t.pz, t.charge, t.sigma_q_over_pt, t.chi2, t.ndf,
              t.alpha);
    for (const float element : t.covariance) table.add(',', element);
    for (const u32 index : tracks.cluster_ids(t)) table.add(' ', ids.id_of(index));
    table.end_line();
  }
  return table.commit();
}

void write_clusters(const std::string& path, std::span<const tpc::Cluster> clusters) {
  TableFile table(path, "x,y,z,sector,row");
  for (const tpc::Cluster& cluster : clusters) {
    table.add(',', cluster.x, cluster.y, cluster.z, cluster.sector, cluster.row);
    table.end_line();
  }
  table.commit();
}

void write_labels(const std::string& path, const Truth& truth) {
  TableFile table(path, "particle");
  for (const u32 label : truth.labels) {
    table.add(',', label);
    table.end_line();
  }
  table.commit();
}

void write_particles(const std::string& path, const Truth& truth) {
  TableFile table(path,
                  "particle,primary,charge,mass,clusters,bz,x,y,z,px,py,pz,pt,eta,x_first,y_first,"
                  "z_first,px_first,py_first,pz_first,pt_first");
  u32 label = 0;
  for (const Particle& particle : truth.particles) {
    const ParticleState& b = particle.birth;
    const ParticleState& f = particle.first;
    table.add(',', ++label, particle.primary ? 1 : 0, particle.charge, particle.mass,
              particle.clusters, truth.bz);
    table.add(',', b.x, b.y, b.z, b.px, b.py, b.pz, b.pt(), b.eta());
    table.add(',', f.x, f.y, f.z, f.px, f.py, f.pz, f.pt());
    table.end_line();
  }
  table.commit();
}

}  // namespace gpureco::standalone
