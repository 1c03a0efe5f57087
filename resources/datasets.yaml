# The real data that {dataset: NAME} stands for in a configuration.
#
# A data set with `files` is downloaded: each address is pinned to a commit, and has its SHA-256.
# One with a `path` is not at hand, and you put it there yourself; `source` says where it comes from.

fly_tissues:
  citation: Yang et al. 2018, Life Science Alliance; normalised by Pal, Oliver and Przytycka 2023, Journal of Computational Biology
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleAbdomen.rda:
      8fdbc85a4569aa58d05a009a16150d5205152039ff402fd328dfbdf2b26c70d6
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleHead.rda:
      ba0503508319a7ab436233c9e0576e4b3616b8990890f014b02e3d36e30b19e9
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleThorax.rda:
      b5ce232f3f6bcc71ec5347ae57d7cf31b1abf4f4aefc72d6e8656ce88484d4b7
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/FemaleViscera.rda:
      9aadc8f289991bcc0af931702233df70fe011e0b501b9069d6ff5d3727532a92
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleAbdomen.rda:
      b2e8116f1cb5daf6d5dbcaf00b1db21cd2119df01b4d7e5a2933a2358958e95c
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleHead.rda:
      4a73b49b370b03ad30512561b6f129ffc26aad07a16cde39c1be06a1644fdba2
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleThorax.rda:
      fcfe32d813e7a09ed6d4daef820b360d2e45fbc96862645a5d1d923efd916584
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/MaleViscera.rda:
      f77cbc72f4c7ac51d4b1d9e65a36a4f2a35ebc2beeab1f80180d958bf2d7e30c
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/Ovary.rda:
      90f2800c097ba1ab90037ae01a8613debe94d483d674b48fed31d41cf5d9b111
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/data/Testis.rda:
      b6cecde2b78c410bb08fd8b0d20be7a20e66afc101a534873d2742d0c8314f0b
fly_tree:
  citation: Chen et al. 2014, Genome Research
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/inst/extdata/drosophila9.newick:
      95690761ca2b76f21603e2fc9b7d55c6404985a8bd870c22a9f6105cc16f7d7a
fly_subgenera:
  citation: Pal, Oliver and Przytycka 2023, Journal of Computational Biology
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/ncbi/EvoGeneX/ece6b07abb96f1716dc58a00bf30301cfb2813c1/inst/extdata/regime_tworegime.csv:
      f195f068a5ddfc26f498688598a1521cf9974ad5eba6be727c33f850da53ac07
fly_processes:
  citation: The Gene Ontology's biological processes, from Ensembl, as shipped with scGOclust 0.2.1
  licence: CC BY 4.0; the package is GPL-3.0-or-later
  files:
    https://raw.githubusercontent.com/cran/scGOclust/4200640499ee0650790ec66cc8a1c3055e95f625/data/dme_tbl.rda:
      f7ac3ca2612e626e7ee327408003c37a5ed1ef185962e48f3e63972264d65ffd
lysozyme:
  citation: Messier and Stewart 1997, as shipped with PAML
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/abacus-gene/paml/4c7902fe972737ef5e80bb18f159a6e6acace3d3/examples/lysozyme/lysozymeLarge.nuc:
      cc5faa2cd89ab9ec9916e1320514fe6414220120e910462e14173075f5389f10
lysozyme_tree:
  citation: Messier and Stewart 1997, as shipped with PAML
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/abacus-gene/paml/4c7902fe972737ef5e80bb18f159a6e6acace3d3/examples/lysozyme/lysozymeLarge.trees:
      ced11e285cbee41b6bb8064c514ff6e652f2630aff0b855bcb7a3761b54ca5dc
brca1:
  citation: Huttley et al. 2000, as shipped with cogent3
  licence: BSD-3-Clause
  files:
    https://raw.githubusercontent.com/cogent3/cogent3/f186a446b17ef1740056c7076ef62df4d1deb545/tests/data/primate_brca1.fasta:
      453873a5d67104d513c27a99fd4cdbb731d49624f08540032397d55240a8e311
brca1_tree:
  citation: Huttley et al. 2000, as shipped with cogent3
  licence: BSD-3-Clause
  files:
    https://raw.githubusercontent.com/cogent3/cogent3/f186a446b17ef1740056c7076ef62df4d1deb545/tests/data/primate_brca1.tree:
      3dee9d2b3f438f886a564c77f89186564d2e23b9c765509e59aea60c2db14942
primate_genes:
  citation: van der Lee et al. 2017, Nucleic Acids Research 45:10634; sequences from Ensembl 78
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/robinvanderlee/positive-selection/c3b36e150dd32316e138d38d6d12449f0d6073f6/Supplementary_data_and_material/Visualization_and_quality_control_of_alignments_and_positive_selection_profiles/prank-codon-guidance-tcs-masked-species-sorted.aln__331_PSG.tar.gz:
      d04eed2ddac03c10d695aa3b0902390ef7ab33292b798f248a474ecd29df884b
primate_tree:
  citation: van der Lee et al. 2017, Nucleic Acids Research 45:10634
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/robinvanderlee/positive-selection/c3b36e150dd32316e138d38d6d12449f0d6073f6/Supplementary_data_and_material/Phylogenetic_Trees/codeml_M0_tree__unrooted_tree__F3X4.tre:
      0d51753e6a851a7813b3e44dd6074778b70e9fe8726981c31945d33faecdd0b7
yeast_genes:
  citation: Macias, Barrio and Toft 2020, G3 10:4369
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/lauguma/GWideCodeML/ea1ecfca2f12c510700ed5a08a8eb3b40314ee2c/example_data/codon_alignments.zip:
      d825553d6d87755e8857e7420e9ee717487aa043ec5a5f2ea2279de8744a4975
yeast_tree:
  citation: Macias, Barrio and Toft 2020, G3 10:4369
  licence: GPL-3.0
  files:
    https://raw.githubusercontent.com/lauguma/GWideCodeML/ea1ecfca2f12c510700ed5a08a8eb3b40314ee2c/example_data/spp_unrooted_tree.nwk:
      a37f2430b873bb0bc1f87e3758a431a602b9d11215258616ba516416ee3ca8eb
fly_loci:
  citation: Andolfatto, Wong and Bachtrog 2011, Genome Biology and Evolution 3:114; D. yakuba from the Drosophila 12 Genomes Consortium 2007
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.mel.fa:
      62441ce034f23d499d23bac0d70236217588710fba3c1dcd1a1862963c1e293c
    https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.sim.fa:
      15620c874088b859dc2c9e7e9a4fb0a87af28cd5ea8ee88815ae91f12ad5feed
    https://raw.githubusercontent.com/danny-wilson/gcat-project/d384fd001d914fc78fd816cd2d203e819c8be284/examples/exon.15A3_CG32568.yak.fa:
      6f2f62f08b7c3e34a48de1536f9b019f10b8acfa9cb0c5e7b7c36601a8f301ac
    https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.mel.fa:
      aeb945cda1194d5f9a3e3a024c8dbeac03b341844a5c17ebe547c98c8edb30fa
    https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.sim.fa:
      23a482f328ce4295ae9f942a83db84a7bbcf9325c280c8f18b7993e340ee4381
    https://raw.githubusercontent.com/danny-wilson/gcat-project/de9a49c0a422aca89b7815b6ac339eff83b35774/examples/exon.9F2_CG1691.yak.fa:
      d98cde329de5f8265a4d00e3bda2dddd57016d1297dc3981e49d88722feea8af
mosquito_genes:
  citation: The examples of mkado, which do not name the study behind them
  licence: MIT
  files:
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000010.fa:
      6e1ae688472919b277fd5485d7faaac6dba3aa98a110f00af25a1cd6cdddf126
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000011.fa:
      948492ebd8014d88f6b7bc972aa5c595caaba7f9742a22c9d15ece0d705e6608
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000012.fa:
      3e7591f62dd4a4ae4dfb42bf0e347c098ec43949754758fbc81118265382aa05
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000014.fa:
      016335bd350b7f0ddd145e649f67658c5d46d7598e79015b8d2bb3f92654eac5
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000016.fa:
      828c43e046e872bffb27143f719849fb99520fd9775c6d5c51255ef3b44381fc
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000021.fa:
      b2642ba52e2d85d4fe1081e3495add6ab11062011feb85babd325d7e2d035cbd
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000022.fa:
      4fe5475f4c194cf6ff67ca573aa332081300f5797a87cddaccb2ff52ea94bc3b
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000023.fa:
      01ec61a276fdecc1cdde108ae2a3b7d912af9e01ee36ddb2483c7051c30eb976
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000038.fa:
      d2ce722927070635b6e92629cc2ef0b1c9c94a54ba8f3af259149175abb1a2b2
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP000041.fa:
      be777d589ad54bfde1a0fd97f54ebceef72960cc00c59a36718dc33df6b3d8f5
    https://raw.githubusercontent.com/kr-colab/mkado/0fc5dc51a320b70190582e48aafbf6e0a1b7f2c4/examples/anopheles_batch/AGAP029936.fa:
      fde8d4c5b3993d927996840652149fad9ebdfc1d48cfbbf92421d5c52a2a2053
fly_counts:
  citation: Murga-Moreno et al. 2019 (iMKT) and 2022 (impMKT), from the Drosophila Genome Nexus
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/jmurga/mkt_comparison/3064526fbf2a3a9dd70010e63a501066ecde39d3/results/dsimDmelData.tab:
      c024bf71f0165cffd35d6804dac5bfd462ea64be35fbda66117b8a8c9e2eac94
fly_read_counts:
  citation: Portuguese laboratory populations, from the repository in the address
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/DagnyAsta/PleiotropyAndCorrelatedFitnessEffects/ccdc550a1f9ad01b0c09e2eb338f25f622dffd06/data/laboratory/Portugal_Dmel_readcounts_r5.49.csv:
      402bd60312b8719533d1c4a224f0f824e91b07294317e88c06a89ec49ecf5a31
fly_tau:
  citation: Computed by W.-Y. Lai from FlyAtlas 2 (Leader et al. 2018)
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/DagnyAsta/PleiotropyAndCorrelatedFitnessEffects/ccdc550a1f9ad01b0c09e2eb338f25f622dffd06/data/pleiotropyMeasures/tau_flyatlas2_bg.txt:
      fbc27228346005ec059981f3785df22ab51778451534a7a5ffbf2b62b1d60406
human_counts:
  citation: 1000 Genomes Africans, as prepared for MKtest.jl (Murga-Moreno et al., after Uricchio et al. 2019)
  licence: MIT
  files:
    https://raw.githubusercontent.com/jmurga/MKtest.jl/dad0bc4492097605348d06c6c663fd0d1a4cf237/data/MKdata_tgp_may2023.txt:
      d44955544b86e899b5a47f536943696d161e56dee8ac1e876e18d776e554df6f
human_tissues:
  citation: The Human Protein Atlas (Uhlen et al. 2015); the release is not stated
  licence: The repository is MIT; the atlas has its own terms
  files:
    https://raw.githubusercontent.com/kircherlab/cfDNA/8891e408593e9adff52ce90ec0ca63c19aecd833/resources/protein_atlas/RNAtableTissue.tsv.gz:
      b68632e35e93ea34e25f0c83299320c0eb1a0bb78275928f3a82ad3469c4e7d6
human_interactions:
  citation: HuRI (Luck et al. 2020, Nature)
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/CCSB-DFCI/HuRI_paper/16c57919f4e0c3d1a78edf90c105ed42d3022f8f/data/processed/Supplementary%20Table%209.txt:
      32ae2068cee2a5c31b23a009bcf3e94b8b35ae05a139d0fabb0119278f7c6635
human_pathways:
  citation: Reactome (Jassal et al. 2020); the release is not stated
  licence: The repository is GPL-3.0; Reactome has its own terms
  files:
    https://raw.githubusercontent.com/calebclass/Shiny-NanoTube/045485106bc62f37c62692ace4f375b620b63c90/data/ReactomePathways.gmt:
      d77319f8c7f7dc83a715b87c003a0dfa4921854da17e9bb3933f9d5d7c046e00
human_symbols:
  citation: Ensembl and HGNC, as listed by Di et al. 2021, eLife
  licence: None stated. Cite the authors, and ask before you pass the files on
  files:
    https://raw.githubusercontent.com/DavidPierreEnard/Gene_Set_Enrichment_Pipeline/7b755c0c23dd4d7c3f54c4b53e74366e4041ac8f/exdef_folder/ensembl_HGNC_file.txt:
      59bfcb79d5877fa0f2c539774968abc1fcb582a6ec61a3069ae548b0a57e8636
human_virus_partners:
  citation: Enard et al. 2016, eLife, as shipped with MKtest.jl
  licence: MIT
  files:
    https://raw.githubusercontent.com/jmurga/MKtest.jl/2bb5c722e2c8e4ed1cb703e06c4fdd957004472a/data/vip_list.txt:
      1e58ea5f9195d566c08f9996571c52191b3fa796888438f8146e4e408c912e67
mtb_ancestor:
  citation: Comas et al. 2010, as shipped with Nextstrain's augur
  licence: AGPL-3.0
  files:
    https://raw.githubusercontent.com/nextstrain/augur/e4614f274595a4ebd4f53a8d0c6f9a4197fa0283/tests/builds/tb/data/ref.fasta:
      b7943e21f84b2129737c1badd6514b6a63d09523db722bb08df4d40e938bf833
mtb_genes:
  citation: RefSeq's H37Rv, as shipped with Nextstrain's augur
  licence: AGPL-3.0
  files:
    https://raw.githubusercontent.com/nextstrain/augur/e4614f274595a4ebd4f53a8d0c6f9a4197fa0283/tests/builds/tb/data/Mtb_H37Rv_NCBI_Annot.gff:
      69b1bcc1642b10f042850db279307a975ad60adcae9b142672b312c4a884164d
mtb_calls:
  citation: Lee et al. 2015, PNAS 112:13609, as shipped with Nextstrain's augur
  licence: AGPL-3.0
  files:
    https://raw.githubusercontent.com/nextstrain/augur/e4614f274595a4ebd4f53a8d0c6f9a4197fa0283/tests/builds/tb/data/lee_2015.vcf.gz:
      b37ce5c1cddd5c21ba5e720b9d26dc8f5542742daf1d74c901a890f02aa828aa
mtb_repeats:
  citation: Nextstrain's augur
  licence: AGPL-3.0
  files:
    https://raw.githubusercontent.com/nextstrain/augur/e4614f274595a4ebd4f53a8d0c6f9a4197fa0283/tests/builds/tb/data/Locus_to_exclude_Mtb.bed:
      70825f00054cc9491d5badbfc999d61fce1b06a1959a192ab3c20fce9dd2a0e0

# Not at hand. No address below has been tried, so none has a checksum.
chimpanzee_genome:
  citation: the assembly panTro4
  path: data/chimpanzee/panTro4.fa.gz
  source: UCSC has it at <hgdownload.soe.ucsc.edu/goldenPath/panTro4/bigZips/panTro4.fa.gz>
chimpanzee_calls:
  citation: de Manuel et al. 2016, doi:10.1126/science.aag2602
  path: data/chimpanzee/central.vcf.gz
  source: Take the 18 central chimpanzees (Pan troglodytes troglodytes) from that study's genotypes
chimpanzee_callable:
  citation: de Manuel et al. 2016, doi:10.1126/science.aag2602
  path: data/chimpanzee/callable.bed
  source: Take that study's callable regions, on panTro4
chimpanzee_ancestor:
  citation: Ensembl 75 (Herrero et al. 2016)
  path: data/chimpanzee/ancestor
  source: Unpack the chimpanzee's ancestral alleles into this folder, from
    <ftp.ensembl.org/pub/release-75/fasta/ancestral_alleles/>
chimpanzee_chain:
  citation: UCSC's alignment of hg19 with panTro4
  path: data/chimpanzee/hg19ToPanTro4.over.chain.gz
  source: It is in <hgdownload.soe.ucsc.edu/goldenPath/hg19/liftOver/>
chimpanzee_map:
  citation: panMap (Auton et al. 2012)
  path: data/chimpanzee/panmap
  source: Put that study's genetic map, on panTro2, into this folder, with a file named for each
    chromosome. Its site is reported to be gone; try the Internet Archive, or the authors
chimpanzee_map_chain:
  citation: UCSC's alignment of panTro2 with panTro4
  path: data/chimpanzee/panTro2ToPanTro4.over.chain.gz
  source: Look among the liftOver files of panTro2 at <hgdownload.soe.ucsc.edu>
dbnsfp_4:
  citation: dbNSFP 4.0 (Liu et al. 2013, 2016)
  path: data/chimpanzee/dbnsfp
  source: Register at <www.dbnsfp.org>, and put the variant file of each chromosome into this folder
human_neutral_regions:
  citation: Huang 2020
  path: data/chimpanzee/neutral_hg19.bed
  source: Take that study's putatively neutral regions, on hg19, or ask its author
human_exposure:
  citation: SNVBox (Wong et al. 2011)
  path: data/chimpanzee/exposure.tsv.gz
  source: Export its PredRSAE as a table with the columns transcript, residue and exposure
human_exposure_genes:
  citation: the annotation of SNVBox's transcripts
  path: data/chimpanzee/transcripts_hg19.gff3
  source: Any GFF3 or GTF on hg19 will do that has the transcripts of exposure.tsv.gz
human_atlas_19:
  citation: the Human Protein Atlas 19.3 (Uhlen et al. 2015)
  path: data/chimpanzee/consensus_tissues.tsv
  source: Unpack the consensus RNA levels of 62 tissues, from <v19.proteinatlas.org/download/>
human_gene_ids:
  citation: Ensembl
  path: data/chimpanzee/gene_symbols.tsv
  source: Export a table of Ensembl gene ids and symbols from BioMart
human_msigdb_sets:
  citation: MSigDB 7.1 (Liberzon et al. 2011)
  path: data/chimpanzee/msigdb.gmt
  source: From <data.broadinstitute.org/gsea-msigdb/msigdb/release/7.1/>, join the symbols of the curated
    metabolic pathways into one set named metabolic, and those of the immune system into one named
    immune. The paper has 2,220 and 3,400 genes, and does not list the pathways
chimpanzee_functional_sites:
  citation: Huang 2022
  path: data/chimpanzee/chimp_0D_sites.tsv.gz
  source: &scholarsphere The author keeps it at
    <scholarsphere.psu.edu/resources/409ab824-65cf-40de-97e5-fc22dce9ad64>
chimpanzee_neutral_sites:
  citation: Huang 2022
  path: data/chimpanzee/chimp_4D_sites.tsv.gz
  source: *scholarsphere
phytochromes_acf:
  citation: &phytochromes Alba et al. 2000, as aligned by Yang and Nielsen 2002
  path: data/phytochromes/phyACF.txt
  source: The alignment of 15 sequences is reported to be at <abacus.gene.ucl.ac.uk/ziheng/data/phyACF.txt>
phytochromes_acf_tree:
  citation: *phytochromes
  path: data/phytochromes/phyACF.trees
  source: "It is reported to lie beside the alignment. Mark the branch between the subfamilies A and C/F with #1"
phytochromes_bde:
  citation: *phytochromes
  path: data/phytochromes/phyBDE.txt
  source: Ask the authors for the alignment of 11 sequences, as FASTA or PHYLIP
phytochromes_bde_tree:
  citation: *phytochromes
  path: data/phytochromes/phyBDE.trees
  source: "Take it from Yang and Nielsen (2002), and mark the branch between the subfamilies B/D and E with #1"
fly_x_loci:
  citation: Andolfatto, Wong and Bachtrog 2011, Genome Biology and Evolution 3:114
  path: data/fly_x_loci
  source: Put that study's 100 X-linked exons into this folder, in frame and aligned with the D. yakuba
    reference. Sequence names must hold dmel_, dsim_ or dyak_, and file names the gene, such as CG1824
fly_arrays:
  citation: Zhang et al., GEO series GSE6640
  path: data/fly_arrays/expression.tsv
  source: From <www.ncbi.nlm.nih.gov/geo/>, take each array's log2 intensities, scale them to mean 0 and
    variance 1, and average each gene's probes. Write a row per one-to-one ortholog, and a column per
    array named like dmel_1 to dmel_8, for the four males and four females
fly_arrays_tree:
  citation: Bedford and Hartl 2009, figure S5
  path: data/fly_arrays/tree.nwk
  source: Write that tree in Newick, in amino-acid substitutions per site, with the tips dmel, dsim,
    dyak, dana, dpse, dmoj and dvir
fly_arrays_protein_rates:
  citation: Bedford and Hartl 2009
  path: data/fly_arrays/protein_rates.tsv
  source: Write a table of gene and protein_rate, which is the length of the gene's tree in amino-acid
    substitutions. The paper took it from PAML's fit to each alignment of the 12 Genomes Consortium
