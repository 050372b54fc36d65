/**
 * Mutation rates per base per generation, and generation times in years, as the catalogue of
 * stdpopsim (github.com/popsim-consortium/stdpopsim) gives and attributes them.
 */
export const SPECIES = /** @type {const} */ ([
  ["Human", 1.29e-8, 30, "Tian, Browning and Browning 2019", "10.1016/j.ajhg.2019.09.012"],
  ["Chimpanzee", 1.6e-8, 24.6, "Besenbacher et al. 2019", "10.1038/s41559-018-0778-x"],
  ["House mouse", 5.4e-9, 0.75, "Uchimura et al. 2015", "10.1101/gr.186148.114"],
  ["Dog", 4e-9, 3, "Skoglund et al. 2015", "10.1016/j.cub.2015.04.019"],
  ["Cattle", 1.2e-8, 5, "Harland et al. 2017", "10.1101/079863"],
  ["Mallard", 4.83e-9, 4, "Lavretsky et al. 2020", "10.1111/mec.15343"],
  ["Drosophila melanogaster", 5.49e-9, 0.1, "Schrider et al. 2013", "10.1534/genetics.113.151670"],
  ["Anopheles gambiae", 3.5e-9, 0.091, "Ag1000G Consortium 2017", "10.1038/nature24995"],
  ["Arabidopsis thaliana", 7e-9, 1, "Ossowski et al. 2010", "10.1126/science.1180677"],
]).map(([name, mutationRate, generationTime, source, doi]) => ({
  name,
  mutationRate,
  generationTime,
  source,
  doi,
}));
