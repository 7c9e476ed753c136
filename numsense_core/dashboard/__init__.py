"""What the pages share. With pages/, this is the only importer of Streamlit."""
